"""One adapter for each model API. Import SDKs from the adapters only: they are slow to load."""
