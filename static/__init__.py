"""Style sheets, scripts and icons of the pages."""
