//! Reads and writes pictures, with errors that name the file.

use crate::{Pixel, Result};
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use std::fs;
use std::io::Cursor;
use std::path::Path;
use sycl_rs::Buffer;
use zune_jpeg::zune_core::options::DecoderOptions;

/// A small file can claim any size, and each pixel takes some 50 bytes on its way through.
const MAX_PIXELS: u64 = 128_000_000;

/// A PNG or JPEG of any colour type, turned upright.
pub fn read(path: &Path) -> Result<Buffer<Pixel, 2>> {
    let image = decode(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?.into_rgba16();
    let shape = [image.height() as usize, image.width() as usize];
    Ok(Buffer::from(image.into_raw()).reinterpret::<Pixel>()?.reshape(shape)?)
}

fn decode(path: &Path) -> Result<DynamicImage> {
    let bytes = fs::read(path)?;
    // The contents give the format, as the name may be wrong.
    let reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
    let format = reader.format();
    let mut decoder = match reader.into_decoder() {
        Err(ImageError::Unsupported(_)) => return Err("it is not a PNG or JPEG of a supported kind".into()),
        decoder => decoder?,
    };
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(format!("{width} x {height} is more than {} megapixels", MAX_PIXELS / 1_000_000).into());
    }
    if format == Some(ImageFormat::Jpeg) {
        // `image` paints the rest of a cut-off JPEG grey and says nothing. Its decoder has a strict mode that objects.
        let strict = DecoderOptions::default().set_strict_mode(true).set_max_width(1 << 16).set_max_height(1 << 16);
        let decoded = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(&bytes), strict).decode();
        decoded.map_err(|error| format!("the JPEG is damaged or cut off: {error}"))?;
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Writes a grey PNG.
pub fn write(path: &Path, [height, width]: [usize; 2], levels: &[u8]) -> Result<()> {
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(levels, width.try_into()?, height.try_into()?, ExtendedColorType::L8)?;
    fs::write(path, png).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// Fails if `output` is `photo`, by whatever name or link.
pub fn refuse_to_overwrite(photo: &Path, output: &Path) -> Result<()> {
    if same_file::is_same_file(photo, output).unwrap_or(false) {
        return Err(format!("the result would overwrite {}; copy it to another name first", photo.display()).into());
    }
    Ok(())
}
