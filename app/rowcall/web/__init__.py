"""The web process: pages and the REST API, both thin over `services`."""
