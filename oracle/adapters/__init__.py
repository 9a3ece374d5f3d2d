"""Games written elsewhere, fitted to the contract."""
