"""Persistence: ORM models, the owner-scoped repository, storage quotas, backups and migrations."""
