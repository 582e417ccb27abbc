"""The scoring service: its routes, its OpenAPI description, and the socket that it listens on."""
