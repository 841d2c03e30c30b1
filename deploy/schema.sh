#!/bin/sh
# Makes Temporal's two databases, or brings them up to this version. It runs at each start.
set -eu

prepare() {
    tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $1"
    # If it could not be made for any other reason than being there, the next step fails.
    $tool create || echo "$1 was not created; going on with the one that is there."
    $tool setup-schema -v 0.0
    $tool update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

prepare temporal temporal
prepare temporal_visibility visibility
