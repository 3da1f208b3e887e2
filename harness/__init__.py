"""What the tests and the benchmarks share: imitated drivers, a stage that checks frames, and a glTF writer."""
