"""HTML page routes. They only read; scripts make changes through the REST API."""
