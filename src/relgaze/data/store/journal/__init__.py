"""A session on its way into the store: journals, their compaction into parts, and recovery.

One journal holds everything from the end of one trial to the end of the next, and becomes one
part. The part names its journal, so a journal that outlives its compaction is never stored twice.
"""
