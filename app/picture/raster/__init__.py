"""Raster images: photo decoding, thumbnails, image features, alpha contours and placeholders."""
