"""The FastAPI application: middleware, the REST API in `api` and the HTML pages in `pages`."""
