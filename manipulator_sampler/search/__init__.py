"""BiRRT*, path simplification, and the proof and repair of the answer."""
