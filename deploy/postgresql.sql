-- For psql 15 or later, as a superuser. The service makes and migrates its own tables.
\set ON_ERROR_STOP on
\getenv password TONELARK_DATABASE_PASSWORD

CREATE ROLE tonelark LOGIN PASSWORD :'password';
CREATE DATABASE tonelark OWNER tonelark ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE tonelark FROM PUBLIC;

-- An acknowledgement promises that the audio is on the disk.
ALTER DATABASE tonelark SET synchronous_commit = on;
-- A failed statement would put names and passages in the server's log.
ALTER DATABASE tonelark SET log_min_error_statement = panic;
ALTER DATABASE tonelark SET log_error_verbosity = terse;
