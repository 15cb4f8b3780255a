/* The tables of a contract's fields, and the readers of those that several tables have. */
#pragma once

#include "contract/flag.h"
#include "contract/reader.h"

extern const struct field contract_fields[];
extern const struct field agent_fields[];
extern const struct field provider_fields[];
extern const struct field limit_fields[];
extern const struct field needs_fields[];
extern const struct field boundary_file_fields[];
/* A boundary inside another document has no `$schema` and no `version`. */
#define BOUNDARY_FIELDS (boundary_file_fields + 2)

/* Each reads an object by the row's `fields`, and then checks the rules between its members. */
field_reader read_agent;
field_reader read_provider;
field_reader read_limits;
field_reader read_needs;

field_reader read_limit;
field_reader read_rate;
field_reader read_url;

extern const struct collection glob_list, grant_list, host_list, path_or_glob_list, port_list;
extern const struct collection alias_map, price_map, server_map, service_map;

flag_writer write_port, write_price, write_server, write_service;
