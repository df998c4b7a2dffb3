//! Texture instructions.
//!
//! Sources are vectors that start at `a` and `b`. A bound form has its handle in word `index` of the
//! texture constant buffer; a `bindless` one has it among the sources. `sparse_pred` takes whether
//! the texels were resident. `mask` picks the components that are written, to consecutive registers.

use super::prelude::*;

modifiers! {
    /// The shape of a texture's coordinates.
    TextureDim {
        D1 = 0 "1D", Array1d = 1 "ARRAY_1D", D2 = 2 "2D", Array2d = 3 "ARRAY_2D", D3 = 4 "3D", Array3d = 5 "ARRAY_3D",
        Cube = 6 "CUBE", ArrayCube = 7 "ARRAY_CUBE",
    }

    /// Where the level of detail comes from.
    LodMode {
        Implicit = 0 "", Zero = 1 ".LZ", Bias = 2 ".LB", Level = 3 ".LL", BiasAverage = 6 ".LBA", LevelAverage = 7 ".LLA",
    }

    /// The coordinates and options of `TEXS`.
    TexsMode {
        D1Lz = 0 ".LZ", D2 = 1 "", D2Lz = 2 ".LZ", D2Ll = 3 ".LL", D2Dc = 4 ".DC", D2LlDc = 5 ".LL.DC", D2LzDc = 6 ".LZ.DC",
        Array2d = 7 "", Array2dLz = 8 ".LZ", Array2dLzDc = 9 ".LZ.DC", D3 = 10 "", D3Lz = 11 ".LZ",
        Cube = 12 "", CubeLl = 13 ".LL",
    }

    /// The coordinates and options of `TLDS`.
    TldsMode {
        D1Lz = 0 ".LZ", D1Ll = 1 ".LL", D2Lz = 2 ".LZ", D2LzOffset = 4 ".LZ.AOFFI", D2Ll = 5 ".LL", D2LzMs = 6 ".LZ.MS",
        D3Lz = 7 ".LZ", Array2dLz = 8 ".LZ", D2LlOffset = 12 ".LL.AOFFI",
    }

    /// The component that a gather reads.
    GatherComponent { R = 0 ".R", G = 1 ".G", B = 2 ".B", A = 3 ".A" }

    /// The texel offsets of a gather.
    GatherOffset { None = 0 "", One = 1 ".AOFFI", PerTexel = 2 ".PTP" }

    /// What `TXQ` reads from a descriptor.
    TextureQuery {
        Dimension = 1 "TEX_HEADER_DIMENSION", TextureType = 2 "TEX_HEADER_TEXTURE_TYPE",
        SamplePosition = 5 "TEX_HEADER_SAMPLER_POS", Filter = 16 "TEX_SAMPLER_FILTER", Lod = 18 "TEX_SAMPLER_LOD",
        Wrap = 20 "TEX_SAMPLER_WRAP", BorderColor = 22 "TEX_SAMPLER_BORDER_COLOR",
    }

    /// The components that `TEXS` or `TLDS` writes when it has one destination.
    FewComponents { R = 0 "R", G = 1 "G", B = 2 "B", A = 3 "A", Rg = 4 "RG", Ra = 5 "RA", Ga = 6 "GA", Ba = 7 "BA" }
}

const INDEX: Bits = bits(36, 13);
const DIM: Bits = bits(28, 3);
const MASK: Bits = bits(31, 4);
const NODEP: Bits = bit(49);
const SPARSE_PRED: Bits = plain_pred(51);

/// The components that a scalar form writes, as a mask with red in bit 0; zero if reserved.
const fn scalar_mask(components: FewComponents, dest2: Reg) -> u8 {
    const ONE_DEST: [u8; 8] = [0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b1001, 0b1010, 0b1100];
    const TWO_DESTS: [u8; 8] = [0b0111, 0b1011, 0b1101, 0b1110, 0b1111, 0, 0, 0];
    (if dest2.is_zero() { ONE_DEST } else { TWO_DESTS })[components as usize]
}

impl Texs {
    /// The components that are written, with red in bit 0: the first two to `dest`, the rest to `dest2`.
    pub fn mask(self) -> u8 {
        scalar_mask(self.components(), self.dest2())
    }
}

impl Tlds {
    /// The components that are written, with red in bit 0: the first two to `dest`, the rest to `dest2`.
    pub fn mask(self) -> u8 {
        scalar_mask(self.components(), self.dest2())
    }
}

instructions! {
    /// samples a texture.
    Tex "TEX" {
        forms Bound "11000", Bindless "1101111010";
        syntax "{bindless?.B}{lod}{lod_clamp?.LC}{offset?.AOFFI}{depth_compare?.DC}{ndv?.NDV}{nodep?.NODEP}"
            " <{sparse_pred}, >{dest}, {a}, <{b}, >{index}, {dim}, {mask}";
        dest: Reg = DEST;
        sparse_pred: Pred = SPARSE_PRED;
        a: Reg = REG_A;
        b: Reg = REG_B;
        bindless: bool = NO, Bindless => YES;
        index: u32 = INDEX, Bindless => NO;
        dim: TextureDim = DIM;
        mask: u8 = MASK;
        lod: LodMode = bits(55, 3), Bindless => bits(37, 3);
        lod_clamp: bool = bit(58), Bindless => bit(40);
        offset: bool = bit(54), Bindless => bit(36);
        depth_compare: bool = bit(50);
        ndv: bool = bit(35);
        nodep: bool = NODEP;
    }

    /// samples a texture, with at most four sources and two pairs of destinations.
    Texs "TEXS" {
        forms F32 "1101100", F16 "1101000";
        syntax "{f16?.F16}{mode}{nodep?.NODEP} {dest2}, {dest}, {a}, <{b}, >{index}, "
            "({mode=0}1D|{mode=1,2,3,4,5,6}2D|{mode=7,8,9}ARRAY_2D|{mode=10,11}3D|{mode=12,13}CUBE), "
            "({dest2=255}{components}|{components:many})";
        dest: Reg = DEST;
        dest2: Reg = reg(28);
        a: Reg = REG_A;
        b: Reg = REG_B;
        index: u32 = INDEX;
        mode: TexsMode = bits(53, 4);
        /// See [`Self::mask`].
        components: FewComponents = bits(50, 3);
        /// Each destination is one register with two halves.
        f16: bool = NO, F16 => YES;
        nodep: bool = NODEP;
        @reserved "components" if |i| i.mask() == 0;
    }

    /// loads a texel.
    Tld "TLD" {
        forms Bound "11011100", Bindless "11011101";
        syntax "{bindless?.B}({has_lod=1}.LL|.LZ){offset?.AOFFI}{multisample?.MS}{clamp?.CL}{nodep?.NODEP}"
            " <{sparse_pred}, >{dest}, {a}, <{b}, >{index}, {dim}, {mask}";
        dest: Reg = DEST;
        sparse_pred: Pred = SPARSE_PRED;
        a: Reg = REG_A;
        b: Reg = REG_B;
        bindless: bool = NO, Bindless => YES;
        index: u32 = INDEX, Bindless => NO;
        dim: TextureDim = DIM;
        mask: u8 = MASK;
        has_lod: bool = bit(55);
        offset: bool = bit(35);
        multisample: bool = bit(50);
        clamp: bool = bit(54);
        nodep: bool = NODEP;
    }

    /// loads a texel, with the operands of [`Texs`].
    Tlds "TLDS" {
        forms F32 "1101101", F16 "1101001";
        syntax "{f16?.F16}{mode}{nodep?.NODEP} {dest2}, {dest}, {a}, <{b}, >{index}, "
            "({mode=0,1}1D|{mode=2,4,5,6,12}2D|{mode=7}3D|{mode=8}ARRAY_2D), "
            "({dest2=255}{components}|{components:many})";
        dest: Reg = DEST;
        dest2: Reg = reg(28);
        a: Reg = REG_A;
        b: Reg = REG_B;
        index: u32 = INDEX;
        mode: TldsMode = bits(53, 4);
        /// See [`Self::mask`].
        components: FewComponents = bits(50, 3);
        /// Each destination is one register with two halves.
        f16: bool = NO, F16 => YES;
        nodep: bool = NODEP;
        @reserved "components" if |i| i.mask() == 0;
    }

    /// gathers one component of four texels.
    Tld4 "TLD4" {
        forms Bound "110010", Bindless "1101111011";
        syntax "{component}{bindless?.B}{offset}{depth_compare?.DC}{ndv?.NDV}{nodep?.NODEP}"
            " <{sparse_pred}, >{dest}, {a}, <{b}, >{index}, {dim}, {mask}";
        dest: Reg = DEST;
        sparse_pred: Pred = SPARSE_PRED;
        a: Reg = REG_A;
        b: Reg = REG_B;
        bindless: bool = NO, Bindless => YES;
        index: u32 = INDEX, Bindless => NO;
        dim: TextureDim = DIM;
        mask: u8 = MASK;
        component: GatherComponent = bits(56, 2), Bindless => bits(38, 2);
        offset: GatherOffset = bits(54, 2), Bindless => bits(36, 2);
        depth_compare: bool = bit(50);
        lod_clamp: bool = NO, Bindless => bit(40);
        ndv: bool = bit(35);
        nodep: bool = NODEP;
        @reserved "lod_clamp" if |i| i.lod_clamp();
    }

    /// gathers from a 2D texture, with the operands of [`Texs`].
    Tld4s "TLD4S" {
        forms F32 "1101111100", F16 "1101111110";
        syntax "{f16?.F16}{component}{offset?.AOFFI}{depth_compare?.DC}{nodep?.NODEP} {dest2}, {dest}, {a}, {b}, {index}";
        dest: Reg = DEST;
        dest2: Reg = reg(28);
        a: Reg = REG_A;
        b: Reg = REG_B;
        index: u32 = INDEX;
        component: GatherComponent = bits(52, 2);
        offset: bool = bit(51);
        depth_compare: bool = bit(50);
        /// Each destination is one register with two halves.
        f16: bool = NO, F16 => YES;
        nodep: bool = NODEP;
    }

    /// samples a texture with explicit derivatives.
    Txd "TXD" {
        forms Bound "1101111000", Bindless "1101111001";
        syntax "{bindless?.B}{lod_clamp?.LC}{offset?.AOFFI}{nodep?.NODEP}"
            " <{sparse_pred}, >{dest}, {a}, {b}, {index}, {dim}, {mask}";
        dest: Reg = DEST;
        sparse_pred: Pred = SPARSE_PRED;
        a: Reg = REG_A;
        b: Reg = REG_B;
        bindless: bool = NO, Bindless => YES;
        index: u32 = INDEX, Bindless => NO;
        dim: TextureDim = DIM;
        mask: u8 = MASK;
        lod_clamp: bool = bit(50);
        offset: bool = bit(35);
        nodep: bool = NODEP;
    }

    /// the level of detail that a sample would use.
    Tmml "TMML" {
        forms Bound "1101111101011", Bindless "1101111101100";
        syntax "{bindless?.B}.LOD{ndv?.NDV}{nodep?.NODEP} {dest}, {a}, <{b}, >{index}, {dim}, {mask}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Reg = RZ, Bindless => REG_B;
        bindless: bool = NO, Bindless => YES;
        index: u32 = INDEX, Bindless => NO;
        dim: TextureDim = DIM;
        mask: u8 = MASK;
        ndv: bool = bit(35);
        nodep: bool = NODEP;
    }

    /// reads a property of a texture or sampler.
    Txq "TXQ" {
        forms Bound "1101111101001", Bindless "1101111101010";
        syntax "{bindless?.B}{nodep?.NODEP} {dest}, {a}, {query}, {index}, {mask}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        bindless: bool = NO, Bindless => YES;
        index: u32 = INDEX, Bindless => NO;
        query: TextureQuery = bits(22, 6);
        mask: u8 = MASK;
        nodep: bool = NODEP;
    }

    /// samples a texture for coverage-sampled antialiasing.
    Txa "TXA" {
        forms Bound "1101111101000";
        syntax "{ndv?.NDV}{nodep?.NODEP} {dest}, {a}, {index}, {mask}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        index: u32 = INDEX;
        mask: u8 = MASK;
        ndv: bool = bit(35);
        nodep: bool = NODEP;
    }
}
