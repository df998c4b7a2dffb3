//! A module's [`Info`] and bindings as JSON, with names in place of bit masks, and that JSON as a table.

use std::fmt::{Debug, Write};

use bitflags::Flags;
use heck::ToSnakeCase;
use reglaze::ir::{AttributeMask, Source, SystemValue};
use reglaze::{Bound, Features, Info, Module, Resource, ScaleFlag, Used};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The names that DXIL has for the features.
const FEATURE_NAMES: [(Features, &str); 7] = [
    (Features::MANY_UAVS, "64UAVs"),
    (Features::DOUBLE_PRECISION, "EnableDoublePrecision"),
    (Features::DOUBLE_EXTENSIONS, "EnableDoubleExtensions"),
    (Features::UAV_LOAD_ADDITIONAL_FORMATS, "UAVLoadAdditionalFormats"),
    (Features::LOW_PRECISION, "LowPrecisionPresent"),
    (Features::INT64_OPS, "Int64Ops"),
    (Features::WAVE_OPS, "WaveOps"),
];

pub fn module(Module { info, bindings, feedback, scaling, .. }: &Module) -> Value {
    let mut fields = Map::new();
    for part in [interface(info), tessellation(info), resources(info)] {
        if let Value::Object(part) = part {
            fields.extend(part);
        }
    }
    fields.insert("bindings".into(), bindings.entries.iter().map(binding).collect());
    fields.insert("push_constant_offset".into(), json!(bindings.push_constant_offset));
    fields.insert("feedback".into(), json!(feedback));
    let flag =
        |flag: &ScaleFlag| json!({ "source": flag.source, "word": flag.word, "first_bit": flag.first_bit });
    fields.insert("scale_flags".into(), scaling.flags.iter().map(flag).collect());
    fields.insert("unscaled".into(), json!(scaling.unscaled));
    fields.into()
}

fn interface(info: &Info) -> Value {
    let interpolation = info.interpolation.iter().enumerate();
    let interpolation =
        interpolation.filter_map(|(index, mode)| Some((format!("generic{index}"), json!((*mode)?))));
    let system_values = SystemValue::ALL.iter().filter(|&&value| info.reads(value));
    json!({
        "stage": info.stage,
        "features": info.features.iter_names().map(feature_name).collect::<Value>(),
        "loads": attributes(info.loads),
        "stores": attributes(info.stores),
        "loads_outputs": attributes(info.loads_outputs),
        "loads_indexed_attributes": info.loads_indexed_attributes,
        "stores_indexed_attributes": info.stores_indexed_attributes,
        "interpolation": interpolation.collect::<Value>(),
        "stores_color": info.stores_color,
        "stores_depth": info.stores_depth,
        "stores_sample_mask": info.stores_sample_mask,
        "system_values": system_values.map(variant_name).collect::<Value>(),
        "streams": info.streams,
    })
}

fn tessellation(info: &Info) -> Value {
    json!({
        "uses_patches": info.uses_patches,
        "stores_tess_level_outer": info.stores_tess_level_outer,
        "stores_tess_level_inner": info.stores_tess_level_inner,
        "loads_tess_level_outer": info.loads_tess_level_outer,
        "loads_tess_level_inner": info.loads_tess_level_inner,
        "loads_tess_coord": info.loads_tess_coord,
        "uses_invocation_id": info.uses_invocation_id,
    })
}

fn resources(info: &Info) -> Value {
    let constant_buffers = info.constant_buffers().map(|(slot, size)| {
        json!({ "slot": slot, "size": size, "indexed": info.indexed_constant_buffers >> slot & 1 != 0 })
    });
    json!({
        "constant_buffers": constant_buffers.collect::<Value>(),
        "storage_buffers": used(&info.storage_buffers),
        "textures": used(&info.textures),
        "bounds_lod": info.bounds_lod,
        "images": used(&info.images),
        "local_memory_size": info.local_memory_size,
        "local_memory": flag_names(info.local_memory),
        "shared_memory_size": info.shared_memory_size,
        "shared_memory": flag_names(info.shared_memory),
        "global_memory": flag_names(info.global_memory),
        "draw_values": info.draw_values,
    })
}

fn used<T: Serialize>(resources: &[Used<T>]) -> Value {
    let describe = |used: &Used<T>| {
        let mut fields = json!(used.resource);
        fields["usage"] = flag_names(used.usage);
        fields
    };
    resources.iter().map(describe).collect()
}

fn binding(&Bound { resource, binding, count }: &Bound) -> Value {
    let index = match resource {
        Resource::ConstantBuffer(slot) => Some(slot.into()),
        Resource::StorageBuffer(index)
        | Resource::TextureBuffer(index)
        | Resource::ImageBuffer(index)
        | Resource::CombinedTexture(index)
        | Resource::Texture(index)
        | Resource::Sampler(index)
        | Resource::Image(index) => Some(index),
        Resource::DrawValues => None,
    };
    json!({
        "resource": variant_name(resource),
        "index": index,
        "set": binding.set,
        "number": binding.number,
        "count": count,
    })
}

fn attributes(mask: AttributeMask) -> Value {
    mask.iter().map(|attribute| attribute.to_string()).collect()
}

fn feature_name((name, feature): (&'static str, Features)) -> &'static str {
    FEATURE_NAMES.iter().find(|row| row.0 == feature).map_or(name, |row| row.1)
}

fn flag_names(flags: impl Flags) -> Value {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

fn variant_name(value: impl Debug) -> String {
    format!("{value:?}").split('(').next().unwrap_or_default().to_snake_case()
}

/// A line for each of the fields of [`module`] that says something, and for each resource.
pub fn table(fields: &Value) -> String {
    let mut text = String::new();
    for (name, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value)) {
        let rows = match value {
            Value::Array(rows) if rows.iter().all(Value::is_object) => rows.as_slice(),
            _ => std::slice::from_ref(value),
        };
        for (row, value) in rows.iter().enumerate() {
            let _ = writeln!(text, "{:26}{}", if row == 0 { name } else { "" }, inline(value, true));
        }
    }
    text
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(elements) => elements.iter().all(is_blank),
        Value::Object(fields) => fields.is_empty(),
        _ => value.is_null() || *value == false || *value == 0,
    }
}

fn inline(value: &Value, outermost: bool) -> String {
    let parts: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(flags) if flags.iter().all(Value::is_boolean) => {
            (0..).zip(flags).filter(|(_, set)| **set == true).map(|(index, _)| format!("[{index}]")).collect()
        }
        Value::Array(elements) => elements.iter().map(|element| inline(element, false)).collect(),
        Value::Object(fields) => {
            if let Ok(source) = Source::deserialize(value) {
                return source.to_string();
            }
            let fields = fields.iter().filter(|(_, value)| !value.is_null() && **value != false);
            fields.map(|(name, value)| format!("{name}={}", inline(value, false))).collect()
        }
        _ => return value.to_string(),
    };
    if outermost { parts.join(" ") } else { format!("({})", parts.join(" ")) }
}
