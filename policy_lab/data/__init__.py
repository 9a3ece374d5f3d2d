"""Everything that becomes labelled decisions: data sets, tables and logs."""
