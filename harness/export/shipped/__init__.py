"""Programs that go into exported packages. Each takes along the modules of the judge that it imports."""
