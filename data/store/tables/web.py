"""Tables for sign-in, leases and the audit log."""
