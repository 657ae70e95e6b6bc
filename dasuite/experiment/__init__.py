"""Protocols, configs, planning, running, and the records that result."""
