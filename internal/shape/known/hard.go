package known

// Hard returns trials on which counting at one fixed scale goes wrong.
func Hard(seed uint64) []Trial {
	alongX := []float64{1, 0, 0}
	return []Trial{
		{Name: "fading torus", Shape: Torus(0.4), Seed: seed, Rows: 20_000, Cols: 3, Contrast: 400, Profile: "slope", Along: alongX},
		{Name: "half-sparse torus", Shape: Torus(0.4), Seed: seed, Rows: 20_000, Cols: 3, Contrast: 30, Profile: "step", Along: alongX},
		{Name: "noisy torus", Shape: Torus(0.5), Seed: seed, Rows: 10_000, Cols: 8, Noise: 0.1},
		{Name: "tight torus", Shape: Torus(0.8), Seed: seed, Rows: 6000, Cols: 3},
		{Name: "flat box", Shape: Box(0.04), Seed: seed, Rows: 30_000, Cols: 3},
		{Name: "ring among strays", Shape: Sphere(2, 1), Seed: seed, Rows: 39_000, Cols: 2, Strays: 9.0 / 39},
		{Name: "pinhole", Shape: Holed(2, 0.01), Seed: seed, Rows: 300_000, Cols: 2},
	}
}
