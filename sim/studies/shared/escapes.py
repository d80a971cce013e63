from sim.studies.shared.replay import escaped_values

__all__ = ["escaped_values"]
