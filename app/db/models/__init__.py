"""SQLAlchemy models. A change to a table needs a migration under `migrations/versions`.

SQL table and column names are part of backups and account exports. Where a class or an attribute has another
name, `__tablename__` or the first argument of `mapped_column` gives the SQL name.
"""
