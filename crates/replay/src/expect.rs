//! Comparing results with what a case expects.

use anyhow::{Result, bail, ensure};

use crate::case::{ExpectMemory, ExpectPixels, NumberType, TargetSize};

/// An RGBA8 picture whose row 0 is at the bottom.
pub struct Picture {
    /// Its size.
    pub size: TargetSize,
    /// Four bytes for each pixel, row after row.
    pub bytes: Vec<u8>,
}

impl Picture {
    /// The picture as a PNG file, without its alpha.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let rows = self.bytes.chunks_exact(self.size.width as usize * 4).rev();
        let rgb: Vec<u8> =
            rows.flat_map(|row| row.chunks_exact(4)).flat_map(|pixel| &pixel[..3]).copied().collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        writer.finish()?;
        Ok(file)
    }
}

impl ExpectPixels {
    /// Fails with the first pixel of the rectangle that has another colour.
    pub fn check(&self, picture: &Picture) -> Result<()> {
        let [left, bottom, width, height] = self.rect.map(|n| n as usize);
        let stride = picture.size.width as usize;
        let inside = left + width <= stride && bottom + height <= picture.size.height as usize;
        ensure!(inside && width * height > 0, "the rectangle {:?} is empty or leaves the target", self.rect);
        let (pixels, _) = picture.bytes.as_chunks::<4>();
        let mut last_good = None;
        for y in bottom..bottom + height {
            for x in left..left + width {
                let pixel = pixels[y * stride + x];
                if last_good != Some(pixel) && !self.accepts(pixel) {
                    let want = self.color.map(|want| want.map_or("any".into(), |want| format!("{want:.3}")));
                    let got = pixel.map(|byte| f64::from(byte) / 255.0);
                    bail!("pixel ({x}, {y}) is {got:.3?}, expected [{}]", want.join(", "));
                }
                last_good = Some(pixel);
            }
        }
        Ok(())
    }

    fn accepts(&self, pixel: [u8; 4]) -> bool {
        // A decimal in the file cannot be exactly a number of 255ths.
        let close = |got: u8, want: f64| (f64::from(got) / 255.0 - want).abs() <= self.tolerance + 1e-6;
        pixel.iter().zip(self.color).all(|(&got, want)| want.is_none_or(|want| close(got, want)))
    }
}

impl ExpectMemory {
    /// Fails with the first value that differs. `bytes` starts at the expected address.
    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        let words = bytes.as_chunks().0.iter().copied();
        let got: Vec<f64> = match self.kind {
            NumberType::U32 => words.map(|word| u32::from_le_bytes(word).into()).collect(),
            NumberType::I32 => words.map(|word| i32::from_le_bytes(word).into()).collect(),
            NumberType::F32 => words.map(|word| f32::from_le_bytes(word).into()).collect(),
            NumberType::F64 => bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect(),
        };
        let count = self.values.len();
        ensure!(got.len() >= count, "{count} values at {:#x} leave the memory region", self.address);

        let pairs = got.into_iter().zip(&self.values).enumerate();
        let mut wrong = pairs
            .filter_map(|(index, (got, want))| Some((index, got, f64::from((*want)?))))
            .filter(|&(_, got, want)| !self.accepts(got, want));
        let Some((index, got, want)) = wrong.next() else { return Ok(()) };
        let (got, want, differing) = (self.show(got), self.show(want), wrong.count() + 1);
        bail!("value {index} at {:#x} is {got}, expected {want}; {differing} of {count} differ", self.address)
    }

    fn accepts(&self, got: f64, want: f64) -> bool {
        let want = match self.kind {
            NumberType::U32 | NumberType::I32 => return got == want,
            // The file may hold the shortest decimal that gives this single.
            NumberType::F32 => f64::from(want as f32),
            NumberType::F64 => want,
        };
        match want {
            _ if want.is_nan() => got.is_nan(),
            _ if want.is_infinite() => got == want,
            _ => (got - want).abs() <= self.tolerance * want.abs().max(1.0),
        }
    }

    fn show(&self, value: f64) -> String {
        match self.kind {
            NumberType::U32 | NumberType::I32 => format!("{value} ({:#010x})", value as i64 as u32),
            NumberType::F32 => format!("{:?}", value as f32),
            NumberType::F64 => format!("{value:?}"),
        }
    }
}

/// Fails with the first word of `got` that is not as in `want`.
pub fn check_bytes(got: &[u8], want: &[u8]) -> Result<()> {
    ensure!(got.len() == want.len(), "it has {} bytes, expected {}", got.len(), want.len());
    match got.chunks(4).zip(want.chunks(4)).enumerate().find(|(_, (got, want))| got != want) {
        Some((word, (got, want))) => {
            bail!("byte {} on is {}, expected {}", word * 4, hex::encode(got), hex::encode(want))
        }
        None => Ok(()),
    }
}
