//! Runs the program from file to file on the default device, with pictures made here.

use crate::{mandelbrot, pipeline, reference, run};
use image::codecs::jpeg::JpegEncoder;
use image::{ColorType, DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, LumaA};
use std::io::Cursor;
use std::{fs, path::PathBuf};
use sycl_rs::prelude::*;
use tempfile::TempDir;

/// A folder with `bytes` in a file of the given name, the path of that file, and a path for the output.
fn photo(name: &str, bytes: &[u8]) -> (TempDir, PathBuf, PathBuf) {
    let folder = TempDir::new().unwrap();
    let (photo, output) = (folder.path().join(name), folder.path().join("edges.png"));
    fs::write(&photo, bytes).unwrap();
    (folder, photo, output)
}

fn edges_of(name: &str, bytes: &[u8]) -> GrayImage {
    let (_folder, photo, output) = photo(name, bytes);
    run(Some(&photo), &output).unwrap();
    image::open(output).unwrap().into_luma8()
}

/// The message, which must be one line that names the file.
fn refusal(bytes: &[u8]) -> String {
    let (_folder, photo, output) = photo("bad.png", bytes);
    let message = run(Some(&photo), &output).unwrap_err().to_string();
    assert!(message.contains("bad.png") && message.lines().count() == 1, "{message}");
    assert!(!output.exists());
    message
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    encoded(image, ImageFormat::Png)
}

/// 16 x 3, and 40 levels brighter on the right.
fn step() -> GrayImage {
    GrayImage::from_fn(16, 3, |x, _| Luma([if x < 8 { 100 } else { 140 }]))
}

/// The blur spreads the step to 0, 10, 30, 40, and Sobel's filter is four times the difference across a pixel.
fn edges_of_step() -> GrayImage {
    GrayImage::from_fn(16, 3, |x, _| Luma([[0, 0, 0, 0, 0, 0, 40, 120, 120, 40, 0, 0, 0, 0, 0, 0][x as usize]]))
}

#[test]
fn every_colour_type_gives_the_same_edges() {
    let step = DynamicImage::from(step());
    let kinds: [DynamicImage; 8] = [
        step.to_luma8().into(),
        step.to_luma16().into(),
        step.to_luma_alpha8().into(),
        step.to_luma_alpha16().into(),
        step.to_rgb8().into(),
        step.to_rgb16().into(),
        step.to_rgba8().into(),
        step.to_rgba16().into(),
    ];
    for kind in kinds {
        assert_eq!(edges_of("step.png", &png(kind.clone())), edges_of_step(), "{:?}", kind.color());
    }
}

#[test]
fn a_trace_is_written_beside_the_picture_and_never_over_the_photo() {
    let (_folder, photo, output) = photo("edges.html", &png(step()));
    assert!(run(Some(&photo), &output).unwrap_err().to_string().contains("would overwrite"));
    let moved = photo.with_file_name("step.png");
    fs::rename(&photo, &moved).unwrap();
    run(Some(&moved), &output).unwrap();
    assert!(fs::read_to_string(photo).unwrap().contains("gradient x"));
}

#[test]
fn a_palette_is_looked_up() {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 16, 3);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette([[100; 3], [140; 3]].concat());
    encoder.write_header().unwrap().write_image_data(&[[0; 8], [1; 8]].concat().repeat(3)).unwrap();
    assert_eq!(edges_of("step.png", &bytes), edges_of_step());
}

#[test]
fn a_step_too_small_for_eight_bits_shows() {
    let faint = ImageBuffer::from_fn(16, 1, |x, _| Luma([if x < 8 { 100 * 257 - 100u16 } else { 100 * 257 + 100 }]));
    assert_eq!(edges_of("faint.png", &png(faint))[(8, 0)], Luma([2]));
}

#[test]
fn opacity_makes_edges_and_hidden_colour_makes_none() {
    let outline = ImageBuffer::from_fn(16, 1, |x, _| LumaA([0u8, if x < 8 { 0 } else { 255 }]));
    assert_eq!(edges_of("outline.png", &png(outline))[(8, 0)], Luma([255]));
    let hidden = ImageBuffer::from_fn(16, 1, |x, _| LumaA([if x < 8 { 0u8 } else { 255 }, 0]));
    assert_eq!(edges_of("hidden.png", &png(hidden)), GrayImage::new(16, 1));
}

#[test]
fn the_border_is_no_edge_at_any_size() {
    for (width, height) in [(1, 1), (1, 7), (7, 1), (2, 2), (131, 67)] {
        let white = GrayImage::from_pixel(width, height, Luma([255]));
        assert_eq!(edges_of("white.png", &png(white)), GrayImage::new(width, height));
    }
}

#[test]
fn the_name_does_not_decide_the_format() {
    assert_eq!(edges_of("step.jpg", &png(step())), edges_of_step());
    assert_eq!(edges_of("step", &png(step())), edges_of_step());
    assert!(edges_of("step.png", &encoded(step(), ImageFormat::Jpeg))[(8, 1)].0[0].abs_diff(120) <= 6);
}

#[test]
fn a_photo_taken_sideways_is_turned_upright() {
    // A TIFF directory with one entry: the orientation is 6, a quarter turn clockwise.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 100);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    encoder.write_image(&step(), 16, 3, ColorType::L8.into()).unwrap();
    assert_eq!(edges_of("sideways.jpg", &bytes), image::imageops::rotate90(&edges_of_step()));
}

#[test]
fn a_broken_file_gets_one_line() {
    for bytes in [&b""[..], b"<html>Not found</html>", b"GIF89a"] {
        assert!(refusal(bytes).contains("not a PNG or JPEG"));
    }
    let pattern = GrayImage::from_fn(64, 64, |x, y| Luma([(x * x * y) as u8]));
    for whole in [png(pattern.clone()), encoded(pattern, ImageFormat::Jpeg)] {
        // In the header, and among the pixels.
        for cut in [30, whole.len() / 2] {
            assert!(refusal(&whole[..cut]).starts_with("cannot read"));
        }
    }
}

#[test]
fn a_huge_picture_is_refused_before_it_is_decoded() {
    let mut bytes = Vec::new();
    let encoder = png::Encoder::new(&mut bytes, 100_000, 90_000);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[]).unwrap();
    assert!(refusal(&bytes).ends_with("100000 x 90000 is more than 128 megapixels"));
}

#[test]
fn a_missing_file_or_folder_is_named() {
    let (folder, photo, output) = photo("step.png", &png(step()));
    let absent = folder.path().join("absent/file.png");
    let message = |photo, output| run(Some(photo), output).unwrap_err().to_string();
    assert!(message(&absent, &output).starts_with(&format!("cannot read {}", absent.display())));
    assert!(message(&photo, &absent).starts_with(&format!("cannot write {}", absent.display())));
}

#[test]
fn the_photo_is_never_overwritten() {
    let (folder, photo, output) = photo("step.png", &png(step()));
    fs::hard_link(&photo, &output).unwrap();
    for output in [photo.clone(), folder.path().join("./step.png"), output] {
        assert!(run(Some(&photo), &output).unwrap_err().to_string().contains("would overwrite"));
    }
    assert_eq!(fs::read(photo).unwrap(), png(step()));
}

#[test]
fn the_rendered_picture_passes_the_check_and_one_wrong_pixel_does_not() -> crate::Result<()> {
    let (queue, mut timeline) = (Queue::new()?, Vec::new());
    let picture = mandelbrot::render(&queue, [60, 80], &mut timeline)?;
    let mut edges = pipeline::find_edges(&queue, &picture, &mut timeline)?.into_vec()?;
    let picture = picture.host_read()?;
    // The origin is in the set, and the corner escapes at once.
    assert_eq!((picture[[30, 57]][0], picture[[0, 0]][0]), (0, u16::MAX));
    reference::check(&picture, 80, &edges)?;
    edges[2 * 80 + 5] ^= 4;
    assert!(reference::check(&picture, 80, &edges).unwrap_err().to_string().contains("x = 5, y = 2"));
    Ok(())
}
