"""A package, so that its conftest does not hide that of tests/cli."""
