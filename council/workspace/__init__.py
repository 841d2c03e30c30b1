"""The user's files as seats may see them: git, snapshots, secrets and read-only tools."""
