"""Named presets, sweeps, and the recorded results that the book draws on."""
