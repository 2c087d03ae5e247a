"""The compiled search, which fits a photo with any grammar of flat shapes. See docs/flat-shapes.md."""
