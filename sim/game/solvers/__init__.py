"""A solver answers a game's questions: exactly, from measurements, or by trying everything."""
