"""The same random file and git work, natively and through `holdfast exec`, and then undone. See docs/testing.md."""
