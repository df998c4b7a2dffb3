//! What passes between stages: attributes of vertices and of patches.

use std::fmt;

use bitvec::{BitArr, array::BitArray};

use super::{Stage, Type};

/// One 32-bit word of a vertex or fragment. The last field of a vector attribute is its component, from 0 to 3.
///
/// Each has a number below 256, its [`word`](Self::word), by which masks and transform feedback name it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// The index of the primitive in the draw.
    PrimitiveId,
    /// The layer of the render target.
    Layer,
    /// The viewport.
    ViewportIndex,
    /// The width of a point in pixels.
    PointSize,
    /// The position in clip space. In a fragment shader: window x, y and z, and 1 / w.
    Position(u8),
    /// One of 32 generic vectors.
    Generic(u8, u8),
    /// A legacy colour: front diffuse, front specular, back diffuse, back specular.
    Color(u8, u8),
    /// One of 8 clip distances.
    ClipDistance(u8),
    /// Coordinate S or T within a point sprite.
    PointCoord(u8),
    /// The legacy fog coordinate.
    Fog,
    /// Coordinate U or V of the tessellation evaluation point.
    TessCoord(u8),
    /// The instance, without the base instance.
    InstanceId,
    /// The vertex, with the base vertex.
    VertexId,
    /// One of 10 legacy texture coordinates.
    TexCoord(u8, u8),
    /// One bit for each viewport that gets the primitive.
    ViewportMask,
    /// All ones in a front face, and zero in a back face.
    FrontFace,
}

impl Attribute {
    /// The number of generic vectors.
    pub const GENERICS: u8 = 32;

    /// The attribute's number. Indices that are out of range wrap around.
    pub const fn word(self) -> u8 {
        match self {
            Self::PrimitiveId => 24,
            Self::Layer => 25,
            Self::ViewportIndex => 26,
            Self::PointSize => 27,
            Self::Position(component) => 28 + component % 4,
            Self::Generic(index, component) => 32 + index % Self::GENERICS * 4 + component % 4,
            Self::Color(index, component) => 160 + index % 4 * 4 + component % 4,
            Self::ClipDistance(index) => 176 + index % 8,
            Self::PointCoord(component) => 184 + component % 2,
            Self::Fog => 186,
            Self::TessCoord(component) => 188 + component % 2,
            Self::InstanceId => 190,
            Self::VertexId => 191,
            Self::TexCoord(index, component) => 192 + index % 10 * 4 + component % 4,
            Self::ViewportMask => 232,
            Self::FrontFace => 255,
        }
    }

    /// The attribute with this number, if there is one.
    #[inline]
    pub const fn from_word(word: u8) -> Option<Self> {
        static BY_WORD: [Option<Attribute>; 256] = {
            let (mut table, mut word) = ([None; 256], 0);
            while word < table.len() {
                table[word] = Attribute::decode(word as u8);
                word += 1;
            }
            table
        };
        BY_WORD[word as usize]
    }

    const fn decode(word: u8) -> Option<Self> {
        let component = word % 4;
        Some(match word {
            24 => Self::PrimitiveId,
            25 => Self::Layer,
            26 => Self::ViewportIndex,
            27 => Self::PointSize,
            28..32 => Self::Position(component),
            32..160 => Self::Generic((word - 32) / 4, component),
            160..176 => Self::Color((word - 160) / 4, component),
            176..184 => Self::ClipDistance(word - 176),
            184..186 => Self::PointCoord(component),
            186 => Self::Fog,
            188..190 => Self::TessCoord(component),
            190 => Self::InstanceId,
            191 => Self::VertexId,
            192..232 => Self::TexCoord((word - 192) / 4, component),
            232 => Self::ViewportMask,
            255 => Self::FrontFace,
            _ => return None,
        })
    }

    /// The type that the attribute is loaded and stored as. Generic attributes carry any bits as [`Type::F32`].
    pub const fn ty(self) -> Type {
        match self {
            Self::PrimitiveId
            | Self::Layer
            | Self::ViewportIndex
            | Self::InstanceId
            | Self::VertexId
            | Self::ViewportMask
            | Self::FrontFace => Type::U32,
            _ => Type::F32,
        }
    }

    /// Whether the attribute is a colour, fog or texture coordinate, which hosts have no place for.
    pub const fn is_legacy(self) -> bool {
        matches!(self, Self::Color(..) | Self::Fog | Self::TexCoord(..))
    }

    /// Whether each vertex carries the attribute from stage to stage.
    pub const fn is_of_vertex(self) -> bool {
        matches!(self, Self::Position(_) | Self::PointSize | Self::Generic(..) | Self::ClipDistance(_))
            || self.is_legacy()
    }

    /// Whether a program of `stage` can load the attribute.
    pub const fn is_input_of(self, stage: Stage) -> bool {
        use Attribute::*;
        match stage {
            Stage::Vertex => matches!(self, Generic(..) | VertexId | InstanceId) || self.is_legacy(),
            Stage::TessControl | Stage::Geometry => self.is_of_vertex() || matches!(self, PrimitiveId),
            Stage::TessEval => self.is_of_vertex() || matches!(self, PrimitiveId | TessCoord(_)),
            Stage::Fragment => {
                !matches!(self, PointSize | TessCoord(_) | InstanceId | VertexId | ViewportMask)
            }
            Stage::Compute => false,
        }
    }

    /// Whether a program of `stage` can store the attribute.
    pub const fn is_output_of(self, stage: Stage) -> bool {
        match (self, stage) {
            (_, Stage::Fragment | Stage::Compute) => false,
            (Self::Layer | Self::ViewportIndex | Self::ViewportMask, _) => {
                !matches!(stage, Stage::TessControl)
            }
            (Self::PrimitiveId, _) => matches!(stage, Stage::Geometry),
            _ => self.is_of_vertex(),
        }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::PrimitiveId => f.write_str("primitive_id"),
            Self::Layer => f.write_str("layer"),
            Self::ViewportIndex => f.write_str("viewport_index"),
            Self::PointSize => f.write_str("point_size"),
            Self::Position(component) => write!(f, "position.{}", letter(component)),
            Self::Generic(index, component) => write!(f, "generic{index}.{}", letter(component)),
            Self::Color(index, component) => write!(f, "color{index}.{}", letter(component)),
            Self::ClipDistance(index) => write!(f, "clip_distance{index}"),
            Self::PointCoord(component) => write!(f, "point_coord.{}", letter(component)),
            Self::Fog => f.write_str("fog"),
            Self::TessCoord(component) => write!(f, "tess_coord.{}", letter(component)),
            Self::InstanceId => f.write_str("instance_id"),
            Self::VertexId => f.write_str("vertex_id"),
            Self::TexCoord(index, component) => write!(f, "tex_coord{index}.{}", letter(component)),
            Self::ViewportMask => f.write_str("viewport_mask"),
            Self::FrontFace => f.write_str("front_face"),
        }
    }
}

fn letter(component: u8) -> char {
    ['x', 'y', 'z', 'w'][usize::from(component % 4)]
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
    pub const LEGACY: Self = Self::run(Attribute::Color(0, 0), 16)
        .union(Self::of(&[Attribute::Fog]))
        .union(Self::run(Attribute::TexCoord(0, 0), 40));
    /// Those that send a primitive to a layer and to viewports.
    pub(crate) const ROUTING: Self =
        Self::of(&[Attribute::Layer, Attribute::ViewportIndex, Attribute::ViewportMask]);
    /// Those that the rasterizer itself reads.
    pub(crate) const RASTERIZED: Self = Self::run(Attribute::PointSize, 5)
        .union(Self::run(Attribute::ClipDistance(0), 8))
        .union(Self::ROUTING);
    /// Those that each vertex carries from stage to stage.
    pub(crate) const OF_VERTEX: Self = Self::run(Attribute::PointSize, 5)
        .union(Self::GENERICS)
        .union(Self::LEGACY)
        .union(Self::run(Attribute::ClipDistance(0), 8));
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
    const fn run(first: Attribute, count: u8) -> Self {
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
        self.0[usize::from(attribute.word())]
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.0.data == [0; 8]
    }

    /// One bit for each component in the set, of the vector that `attribute` belongs to.
    #[inline]
    pub fn components(&self, attribute: Attribute) -> u8 {
        let first = attribute.word() & !3;
        (self.0.data[usize::from(first / 32)] >> (first % 32) & 0xf) as u8
    }

    /// One bit for each generic vector with a component in the set.
    pub fn generics(&self) -> u32 {
        // A word holds eight vectors. Each step packs their bits twice as close.
        let vectors = |word: u32| {
            let used = (word | word >> 1 | word >> 2 | word >> 3) & 0x1111_1111;
            let pairs = (used | used >> 3) & 0x0303_0303;
            let fours = (pairs | pairs >> 6) & 0x000f_000f;
            (fours | fours >> 12) as u8
        };
        let first = usize::from(Attribute::Generic(0, 0).word() / 32);
        u32::from_le_bytes(std::array::from_fn(|word| vectors(self.0.data[first + word])))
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
        self.combine(other, |a, b| a | b)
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

/// One 32-bit word of a tessellation patch, as [`Type::F32`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Patch {
    /// An outer tessellation level: left, top, right, bottom.
    TessLevelOuter(u8),
    /// An inner tessellation level: interior U, interior V.
    TessLevelInner(u8),
    /// A component of one of 30 generic vectors.
    Generic(u8, u8),
}

impl Patch {
    /// The number of generic vectors.
    pub const GENERICS: u8 = 30;

    /// The word's number, below 128. Indices that are out of range wrap around.
    pub const fn word(self) -> u8 {
        match self {
            Self::TessLevelOuter(edge) => edge % 4,
            Self::TessLevelInner(axis) => 4 + axis % 2,
            Self::Generic(index, component) => 8 + index % Self::GENERICS * 4 + component % 4,
        }
    }

    /// The word with this number, if there is one.
    pub const fn from_word(word: u8) -> Option<Self> {
        match word {
            0..4 => Some(Self::TessLevelOuter(word)),
            4..6 => Some(Self::TessLevelInner(word - 4)),
            8..128 => Some(Self::Generic((word - 8) / 4, word % 4)),
            _ => None,
        }
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::TessLevelOuter(edge) => write!(f, "tess_level_outer{edge}"),
            Self::TessLevelInner(axis) => write!(f, "tess_level_inner{axis}"),
            Self::Generic(index, component) => write!(f, "patch{index}.{}", letter(component)),
        }
    }
}
