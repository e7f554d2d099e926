#include "output/filter.h"
