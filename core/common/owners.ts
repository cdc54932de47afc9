/** Starts the name of an owner that stands for all callers of one token. The usage log stores it. */
export const TOKEN_OWNER = "token:";
