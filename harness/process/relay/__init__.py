"""How a worker connects two programs that talk."""
