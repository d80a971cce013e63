"""The instances of `Method`. A module's `BUILT_IN` lists those that can be asked for by name."""
