"""How a worker runs one program and holds it to its limits."""
