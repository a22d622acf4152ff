/* Each makes its part of the agent follow forks. They are called once, in a recording. */
#pragma once

void annotations_start(void);
void pools_start(void);
void script_start(void);
