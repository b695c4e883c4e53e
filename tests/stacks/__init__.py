"""Real frameworks in pinned environments, without and with the module. See docs/testing.md."""
