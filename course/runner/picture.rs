//! Pictures as PNG.

use png::{ColorType, Encoder, EncodingError};

/// A pixel is one byte of grey, or four of red, green, blue and alpha.
pub fn encode([rows, cols]: [usize; 2], bytes: &[u8]) -> Result<Vec<u8>, EncodingError> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, cols as u32, rows as u32);
    encoder.set_color(if bytes.len() == rows * cols { ColorType::Grayscale } else { ColorType::Rgba });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()?;
    Ok(file)
}
