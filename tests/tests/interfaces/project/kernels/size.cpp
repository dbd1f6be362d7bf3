#include "shared.hpp"

long size_of(const Pool *pool);

OFFLOAD_SAFE long pool_size(const Pool *pool) { return size_of(pool); }
