#include "gate/controls.h"
