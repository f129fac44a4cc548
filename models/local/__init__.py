"""The local engine: small models on this machine, with no key."""
