"""The REST API, with a module for each kind of resource."""
