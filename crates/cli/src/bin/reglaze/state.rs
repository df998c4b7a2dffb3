//! Guest and pipeline state in TOML, laid over what a shader's file gives.

use std::path::Path;

use reglaze::ir::{AttributeMask, ComponentType, ConstantAddress, ImageFormat, TextureType};
use reglaze::{Launch, PipelineState, PoolSizes, TextureState};
use reglaze_cli::guest::{Guest, TextureKey};
use reglaze_cli::input;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toml::de::DeTable;

use crate::failure::{Failure, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Guest,
    Pipeline,
}

/// The value of one key of a section.
struct Setting {
    section: Section,
    key: String,
    value: Value,
    /// Where the key was written, for messages.
    place: String,
}

/// Settings in the order in which they apply.
#[derive(Default)]
pub struct Settings(Vec<Setting>);

impl Settings {
    /// Reads the file and then each `KEY=VALUE`, and checks that all make sense.
    pub fn new(file: Option<&Path>, assignments: &[String]) -> Result<Self> {
        let mut settings = Self::default();
        if let Some(path) = file {
            let bytes = input::read(path).map_err(|error| Failure::file(path, error))?;
            let text = input::text(&bytes).map_err(|error| Failure::file(path, error))?;
            settings.parse(text, |offset| {
                let before = text.get(..offset).unwrap_or(text);
                let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
                format!("{}: line {}, column {column}", path.display(), before.matches('\n').count() + 1)
            })?;
        }
        for assignment in assignments {
            settings.parse(&quote_word(assignment), |_| format!("--set {assignment}"))?;
        }
        settings.overlay(Section::Guest, &mut GuestSettings::default())?;
        settings.apply_to_pipeline(&mut PipelineState::default())?;
        Ok(settings)
    }

    fn parse(&mut self, text: &str, place: impl Fn(usize) -> String) -> Result {
        let wrong = |offset, cause: &str| Failure::wrong_call(format_args!("{}: {cause}", place(offset)));
        let invalid =
            |error: toml::de::Error| wrong(error.span().map_or(0, |span| span.start), error.message());
        for (name, table) in DeTable::parse(text).map_err(invalid)?.into_inner() {
            let (section, table) = match (name.get_ref().as_ref(), table.get_ref().as_table()) {
                ("guest", Some(table)) => (Section::Guest, table),
                ("pipeline", Some(table)) => (Section::Pipeline, table),
                _ => return Err(wrong(name.span().start, "expected a key in `guest` or in `pipeline`")),
            };
            for (key, value) in table {
                let value = Value::deserialize(value.clone().into_deserializer()).map_err(invalid)?;
                let place = place(key.span().start);
                self.0.push(Setting { section, key: key.get_ref().to_string(), value, place });
            }
        }
        Ok(())
    }

    pub fn apply_to_pipeline(&self, state: &mut PipelineState) -> Result {
        self.overlay(Section::Pipeline, state)
    }

    pub fn apply_to_guest(&self, guest: &mut Guest) -> Result {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut settings = GuestSettings::of(guest);
        self.overlay(Section::Guest, &mut settings)?;
        settings.store(guest);
        Ok(())
    }

    /// Applies one setting at a time, so that an error can name the one at fault.
    fn overlay<T: Serialize + DeserializeOwned>(&self, section: Section, target: &mut T) -> Result {
        for Setting { key, value, place, .. } in self.0.iter().filter(|setting| setting.section == section) {
            let merged = serde_json::to_value(&*target).and_then(|mut all| {
                merge(&mut all[key], value)?;
                serde_json::from_value(all)
            });
            *target = merged.map_err(|error| Failure::wrong_call(format_args!("{place}: {key}: {error}")))?;
        }
        Ok(())
    }
}

/// Spares `--set` the quotes around a string of one word.
fn quote_word(assignment: &str) -> String {
    match assignment.split_once('=').map(|(key, value)| (key, value.trim())) {
        Some((key, word)) if word.starts_with(char::is_alphabetic) && !matches!(word, "true" | "false") => {
            format!("{key} = '{word}'")
        }
        _ => assignment.to_owned(),
    }
}

/// Tables keep the keys that `new` does not name. A table with numbers as keys changes single elements of an array.
fn merge(old: &mut Value, new: &Value) -> serde_json::Result<()> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            new.iter().try_for_each(|(key, value)| merge(old.entry(key).or_insert(Value::Null), value))
        }
        (Value::Array(old), Value::Object(new)) => new.iter().try_for_each(|(key, value)| {
            let element = key.parse().ok().and_then(|index: usize| old.get_mut(index));
            merge(element.ok_or_else(|| serde::de::Error::custom(format_args!("no element `{key}`")))?, value)
        }),
        (old, new) => {
            old.clone_from(new);
            Ok(())
        }
    }
}

/// The `guest` section.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GuestSettings {
    code_address: Option<u32>,
    texture_handle_slot: Option<Slot>,
    launch: Launch,
    pool_sizes: PoolSizes,
    passthrough: Option<[u32; 8]>,
    constant_buffer_sizes: [Option<u32>; ConstantAddress::SLOTS],
    constants: Vec<Constants>,
    textures: Vec<Texture>,
}

/// A run of words in a constant buffer.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Constants {
    slot: Slot,
    offset: Offset,
    words: Vec<u32>,
}

/// The texture whose handle lies at an offset, by default in the slot of bound handles.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Texture {
    slot: Option<Slot>,
    offset: Offset,
    r#type: Option<TextureType>,
    #[serde(default)]
    component: ComponentType,
    format: Option<ImageFormat>,
}

/// A constant buffer that exists. A setting for any other would silently have no effect.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Slot(u8);

impl TryFrom<u8> for Slot {
    type Error = String;

    fn try_from(slot: u8) -> Result<Self, String> {
        let exists = usize::from(slot) < ConstantAddress::SLOTS;
        exists.then_some(Self(slot)).ok_or_else(|| format!("there is no constant slot {slot}"))
    }
}

/// The offset of a word that a program can read.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "u16")]
struct Offset(u16);

impl TryFrom<u16> for Offset {
    type Error = String;

    fn try_from(offset: u16) -> Result<Self, String> {
        offset
            .is_multiple_of(4)
            .then_some(Self(offset))
            .ok_or_else(|| format!("offset {offset:#x} is no multiple of 4"))
    }
}

impl GuestSettings {
    /// The values that a setting can change a part of.
    fn of(guest: &Guest) -> Self {
        Self {
            launch: guest.launch.unwrap_or_default(),
            pool_sizes: guest.pool_sizes.unwrap_or_default(),
            ..Self::default()
        }
    }

    fn store(self, guest: &mut Guest) {
        let before = Self::of(guest);
        guest.code_address = self.code_address.or(guest.code_address);
        guest.texture_handle_slot =
            self.texture_handle_slot.map_or(guest.texture_handle_slot, |Slot(slot)| slot);
        guest.launch = (self.launch != before.launch).then_some(self.launch).or(guest.launch);
        guest.pool_sizes =
            (self.pool_sizes != before.pool_sizes).then_some(self.pool_sizes).or(guest.pool_sizes);
        guest.passthrough = self.passthrough.map(AttributeMask::from_words).or(guest.passthrough);
        let sizes = (0..).zip(self.constant_buffer_sizes);
        guest.constant_buffer_sizes.extend(sizes.filter_map(|(slot, size)| Some((slot, size?))));
        for Constants { slot: Slot(slot), offset: Offset(offset), words } in self.constants {
            let addresses = (offset..=u16::MAX).step_by(4).map(|offset| ConstantAddress { slot, offset });
            guest.constants.extend(addresses.zip(words));
        }
        for Texture { slot, offset: Offset(offset), r#type: ty, component, format } in self.textures {
            let address =
                ConstantAddress { slot: slot.map_or(guest.texture_handle_slot, |Slot(slot)| slot), offset };
            guest.textures.insert(TextureKey::Address(address), TextureState { ty, component, format });
        }
    }
}
