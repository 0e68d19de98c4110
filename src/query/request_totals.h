/* The last step of loading requests. */
#ifndef IJEN_QUERY_REQUEST_TOTALS_H
#define IJEN_QUERY_REQUEST_TOTALS_H

#include "query/requests.h"

/* Lists the selected requests and completes each endpoint's totals. `from_singles` says that the
 * recording's own totals do not apply, and have been left out. */
void request_totals_finish(struct request_index *index, bool from_singles);

#endif
