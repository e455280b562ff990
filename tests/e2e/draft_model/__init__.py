"""Random steps, outside edits, rollbacks, partial landings and crashes, against a plain model. See docs/testing.md."""
