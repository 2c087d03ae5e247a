"""Where CairoSVG and resvg differ from browsers, and the workarounds that `render` applies."""
