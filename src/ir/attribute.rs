//! What passes between stages: attributes of vertices and of patches.

use std::fmt;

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

    /// Whether it reads as 1 instead of 0 if nothing has written it: a vector is (0, 0, 0, 1), a point one pixel wide.
    pub(crate) const fn defaults_to_one(self) -> bool {
        use Attribute::*;
        matches!(self, Position(3) | Generic(_, 3) | Color(_, 3) | TexCoord(_, 3) | PointSize)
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
