//! Sets of attributes.

use std::fmt;

use bitvec::{BitArr, array::BitArray};

use super::{Attribute, Stage, Type};

/// The constant set of the attributes for which a condition holds.
macro_rules! attributes_where {
    (|$attribute:ident| $holds:expr) => {{
        let (mut words, mut word) = ([0; 8], 0);
        while word < 256 {
            if let Some($attribute) = Attribute::from_word(word as u8) {
                words[word / 32] |= (($holds) as u32) << (word % 32);
            }
            word += 1;
        }
        AttributeMask::from_words(words)
    }};
}

/// The same for each stage, in their order.
macro_rules! attributes_by_stage {
    ($method:ident) => {
        attributes_by_stage!($method: Vertex TessControl TessEval Geometry Fragment Compute)
    };
    ($method:ident: $($stage:ident)*) => {
        [$(attributes_where!(|attribute| attribute.$method(Stage::$stage))),*]
    };
}

/// A set of attributes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct AttributeMask(BitArr!(for 256, in u32));

impl AttributeMask {
    /// No attribute.
    pub const EMPTY: Self = Self::of(&[]);
    /// Every word, whether or not it stands for an attribute.
    pub const ALL: Self = Self::from_words([u32::MAX; 8]);
    /// The four components of the position.
    pub const POSITION: Self = Self::run(Attribute::Position(0), 4);
    /// Every component of every generic vector.
    pub const GENERICS: Self = Self::run(Attribute::Generic(0, 0), 4 * Attribute::GENERICS);
    /// Those that are [legacy](Attribute::is_legacy).
    pub const LEGACY: Self = attributes_where!(|attribute| attribute.is_legacy());
    /// The eight clip distances.
    pub(crate) const CLIP_DISTANCES: Self = Self::run(Attribute::ClipDistance(0), 8);
    /// Those that have type [`Type::U32`].
    const INTEGERS: Self = attributes_where!(|attribute| attribute.ty().is_integer());
    /// Those that send a primitive to a layer and to viewports.
    pub(crate) const ROUTING: Self =
        Self::of(&[Attribute::Layer, Attribute::ViewportIndex, Attribute::ViewportMask]);
    /// Those that the rasterizer itself reads.
    pub(crate) const RASTERIZED: Self =
        Self::run(Attribute::PointSize, 5).union(Self::CLIP_DISTANCES).union(Self::ROUTING);
    /// Those that each vertex carries from stage to stage.
    pub(crate) const OF_VERTEX: Self = attributes_where!(|attribute| attribute.is_of_vertex());
    /// Those of them that hosts have a place for.
    pub(crate) const VARYING: Self =
        attributes_where!(|attribute| attribute.is_of_vertex() && !attribute.is_legacy());
    /// Those that the rasterizer gives a point, and would not give a square in its place.
    pub(crate) const OF_SPRITES: Self =
        Self::run(Attribute::PointCoord(0), 2).union(Self::of(&[Attribute::FrontFace]));

    /// The set of `attributes`.
    pub const fn of(mut attributes: &[Attribute]) -> Self {
        let mut mask = Self::from_words([0; 8]);
        while let [first, rest @ ..] = attributes {
            (mask, attributes) = (mask.union(Self::run(*first, 1)), rest);
        }
        mask
    }

    /// `count` attributes from `first` on.
    pub(crate) const fn run(first: Attribute, count: u8) -> Self {
        let (mut words, mut word) = ([0; 8], first.word() as usize);
        while word < first.word() as usize + count as usize {
            words[word / 32] |= 1 << (word % 32);
            word += 1;
        }
        Self::from_words(words)
    }

    const fn union(mut self, other: Self) -> Self {
        let mut index = 0;
        while index < self.0.data.len() {
            self.0.data[index] |= other.0.data[index];
            index += 1;
        }
        self
    }

    /// Those that a program of `stage` [can load](Attribute::is_input_of).
    pub(crate) fn inputs_of(stage: Stage) -> &'static Self {
        static BY_STAGE: [AttributeMask; 6] = attributes_by_stage!(is_input_of);
        &BY_STAGE[stage as usize]
    }

    /// Those that a program of `stage` [can store](Attribute::is_output_of).
    pub(crate) fn outputs_of(stage: Stage) -> &'static Self {
        static BY_STAGE: [AttributeMask; 6] = attributes_by_stage!(is_output_of);
        &BY_STAGE[stage as usize]
    }

    /// The [type](Attribute::ty) of the attribute with this [`Attribute::word`].
    #[inline]
    pub(crate) fn type_of_word(word: u8) -> Type {
        if Self::INTEGERS.contains_word(word.into()) { Type::U32 } else { Type::F32 }
    }

    /// The inputs that `stage` gets from the stage before, and not from the hardware.
    pub(crate) fn passed_to(stage: Stage) -> Self {
        match stage {
            Stage::Vertex | Stage::Compute => Self::EMPTY,
            Stage::TessControl | Stage::TessEval => Self::OF_VERTEX,
            Stage::Geometry => Self::OF_VERTEX | Self::ROUTING,
            Stage::Fragment => (Self::OF_VERTEX | Self::ROUTING) - Self::POSITION,
        }
    }

    /// The number of attributes in the set.
    pub fn len(&self) -> usize {
        self.0.count_ones()
    }

    /// The number of attributes in the set that come before `attribute`.
    pub(crate) fn rank(&self, attribute: Attribute) -> usize {
        self.0[..usize::from(attribute.word())].count_ones()
    }

    /// The set with a bit for each [`Attribute::word`], lowest first.
    pub const fn from_words(words: [u32; 8]) -> Self {
        Self(BitArray { data: words, ..BitArray::ZERO })
    }

    /// The inverse of [`from_words`](Self::from_words).
    pub fn to_words(self) -> [u32; 8] {
        self.0.into_inner()
    }

    /// Adds `attribute`.
    #[inline]
    pub fn insert(&mut self, attribute: Attribute) {
        self.insert_word(attribute.word());
    }

    /// Adds the attribute with this [`Attribute::word`].
    #[inline]
    pub(crate) fn insert_word(&mut self, word: u8) {
        self.0.set(word.into(), true);
    }

    /// Takes `attribute` out.
    pub fn remove(&mut self, attribute: Attribute) {
        self.0.set(attribute.word().into(), false);
    }

    /// Whether `attribute` is in the set.
    #[inline]
    pub fn contains(&self, attribute: Attribute) -> bool {
        self.contains_word(attribute.word().into())
    }

    /// Whether the set has an attribute with this [`Attribute::word`].
    #[inline]
    pub(crate) fn contains_word(&self, word: u32) -> bool {
        self.0.data.get(word as usize / 32).is_some_and(|bits| bits >> (word % 32) & 1 != 0)
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.0.data == [0; 8]
    }

    /// One bit for each component in the set, of the vector that `attribute` belongs to.
    #[inline]
    pub fn components(&self, attribute: Attribute) -> u8 {
        self.components_of_vector(usize::from(attribute.word() / 4))
    }

    /// The same for one of the [`vectors`](Self::vectors).
    #[inline]
    pub(crate) fn components_of_vector(&self, vector: usize) -> u8 {
        (self.0.data[vector / 8 % 8] >> (vector % 8 * 4) & 0xf) as u8
    }

    /// One bit for each group of four words that has an attribute in the set.
    #[inline]
    pub(crate) fn vectors(&self) -> u64 {
        // Two words hold sixteen vectors. Each step packs their bits twice as close.
        self.0.data.as_chunks().0.iter().rev().fold(0, |vectors, &[low, high]| {
            let words = u64::from(low) | u64::from(high) << 32;
            let halves = words | words >> 2;
            let used = (halves | halves >> 1) & 0x1111_1111_1111_1111;
            let pairs = (used | used >> 3) & 0x0303_0303_0303_0303;
            let fours = (pairs | pairs >> 6) & 0x000f_000f_000f_000f;
            vectors << 16 | fours.wrapping_mul(0x0001_0010_0100_1000) >> 48
        })
    }

    /// One bit for each generic vector with a component in the set.
    pub fn generics(&self) -> u32 {
        (self.vectors() >> (Attribute::Generic(0, 0).word() / 4)) as u32
    }

    /// One bit for each clip distance in the set.
    pub fn clip_distances(&self) -> u8 {
        self.components(Attribute::ClipDistance(0)) | self.components(Attribute::ClipDistance(4)) << 4
    }

    /// The attributes in the set, by rising number.
    pub fn iter(&self) -> impl Iterator<Item = Attribute> + '_ {
        self.0.iter_ones().filter_map(|word| Attribute::from_word(word as u8))
    }

    fn combine(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        Self::from_words(std::array::from_fn(|index| operation(self.0.data[index], other.0.data[index])))
    }
}

impl std::ops::BitOr for AttributeMask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl std::ops::BitAnd for AttributeMask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl std::ops::Sub for AttributeMask {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

impl FromIterator<Attribute> for AttributeMask {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        let mut mask = Self::default();
        attributes.into_iter().for_each(|attribute| mask.insert(attribute));
        mask
    }
}

impl fmt::Debug for AttributeMask {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
