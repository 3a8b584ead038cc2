BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('b8c109f7-4da4-4b9e-b681-fcb84724281b','1',1799073341000,1799073341000,'feedhorn');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',1,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-1',1799073343868,1799073343872,NULL,'feedhorn',1799073343000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',2,'DBOS.getResult','{"sweep":{"name":"a5c7dd62427d3a7e","blocks":6,"progress":[5,90]},"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-1',1799073343876,1799073345304,'portable_json','feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',3,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-3',1799073345307,1799073345309,NULL,'feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',4,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-4',1799073345310,1799073345312,NULL,'feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',5,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-5',1799073345313,1799073345314,NULL,'feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',6,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-6',1799073345322,1799073345324,NULL,'feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',7,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-7',1799073345325,1799073345328,NULL,'feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',8,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-8',1799073345330,1799073345331,NULL,'feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',9,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-3',1799073345333,1799073345636,'portable_json','feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',10,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-4',1799073345640,1799073345742,'portable_json','feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',11,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-5',1799073345746,1799073345850,'portable_json','feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',12,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-6',1799073345853,1799073345955,'portable_json','feedhorn',1799073345000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',13,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-7',1799073345957,1799073346059,'portable_json','feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',14,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'175d3606b517c61e339f5e8e3c78f861-8',1799073346061,1799073346163,'portable_json','feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',15,'step',NULL,NULL,'175d3606b517c61e339f5e8e3c78f861-15',1799073346166,1799073346168,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',16,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":"npy","headers":{"Feedhorn-Familiar-Share":"0.973"}}',NULL,'175d3606b517c61e339f5e8e3c78f861-15',1799073346170,1799073346272,'portable_json','feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('175d3606b517c61e339f5e8e3c78f861',17,'tidy','null',NULL,NULL,1799073346275,1799073346281,'portable_json','feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',1,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-1',1799073346428,1799073346429,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',2,'DBOS.getResult','{"sweep":{"name":"a5c7dd62427d3a7e","blocks":6,"progress":[5,90]},"error":null,"kind":null,"format":null,"headers":{}}',NULL,'ffffe6364073c7cda699a56d6a980f20-1',1799073346431,1799073346533,'portable_json','feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',3,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-3',1799073346535,1799073346537,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',4,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-4',1799073346538,1799073346539,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',5,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-5',1799073346542,1799073346543,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',6,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-6',1799073346545,1799073346548,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',7,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-7',1799073346550,1799073346552,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',8,'step',NULL,NULL,'ffffe6364073c7cda699a56d6a980f20-8',1799073346553,1799073346554,NULL,'feedhorn',1799073346000);
INSERT INTO "operation_outputs" VALUES('ffffe6364073c7cda699a56d6a980f20',9,'DBOS.getResult','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,'ffffe6364073c7cda699a56d6a980f20-3',1799073346556,1799073346657,'portable_json','feedhorn',1799073346000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('48E2BE2766D88BD03CC033DE51336E2F','job',NULL,8,NULL,NULL,1,0,0.1,1799073341000,1799073348020,'feedhorn',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('6D09AD8B942B38B84165E50EC4B656B0','step',NULL,1,NULL,NULL,1,0,0.1,1799073341000,1799073348026,'feedhorn',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861"]}',1799073343000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-1','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",null]}',1799073343000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-3','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",["a5c7dd62427d3a7e",0]]}',1799073345000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-4','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",["a5c7dd62427d3a7e",1]]}',1799073345000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-5','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",["a5c7dd62427d3a7e",2]]}',1799073345000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-6','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",["a5c7dd62427d3a7e",3]]}',1799073345000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-7','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",["a5c7dd62427d3a7e",4]]}',1799073345000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-8','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",["a5c7dd62427d3a7e",5]]}',1799073345000);
INSERT INTO "workflow_input" VALUES('175d3606b517c61e339f5e8e3c78f861-15','{"namedArgs":{},"positionalArgs":["175d3606b517c61e339f5e8e3c78f861",null]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20"]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-1','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",null]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-3','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",["a5c7dd62427d3a7e",0]]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-4','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",["a5c7dd62427d3a7e",1]]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-5','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",["a5c7dd62427d3a7e",2]]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-6','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",["a5c7dd62427d3a7e",3]]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-7','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",["a5c7dd62427d3a7e",4]]}',1799073346000);
INSERT INTO "workflow_input" VALUES('ffffe6364073c7cda699a56d6a980f20-8','{"namedArgs":{},"positionalArgs":["ffffe6364073c7cda699a56d6a980f20",["a5c7dd62427d3a7e",5]]}',1799073346000);
INSERT INTO "workflow_input" VALUES('7648df5cb9e438ce280778e571d87778','{"namedArgs":{},"positionalArgs":["7648df5cb9e438ce280778e571d87778"]}',1799073349000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-1','{"sweep":{"name":"a5c7dd62427d3a7e","blocks":6,"progress":[5,90]},"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073345000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-3','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073345000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-4','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073345000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-5','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073345000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-6','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073345000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-7','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073346000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-8','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073346000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861-15','{"sweep":null,"error":null,"kind":null,"format":"npy","headers":{"Feedhorn-Familiar-Share":"0.973"}}',NULL,1799073346000);
INSERT INTO "workflow_output" VALUES('175d3606b517c61e339f5e8e3c78f861','{"sweep":null,"error":null,"kind":null,"format":"npy","headers":{"Feedhorn-Familiar-Share":"0.973"}}',NULL,1799073346000);
INSERT INTO "workflow_output" VALUES('ffffe6364073c7cda699a56d6a980f20-1','{"sweep":{"name":"a5c7dd62427d3a7e","blocks":6,"progress":[5,90]},"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073346000);
INSERT INTO "workflow_output" VALUES('ffffe6364073c7cda699a56d6a980f20-3','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073346000);
INSERT INTO "workflow_output" VALUES('ffffe6364073c7cda699a56d6a980f20-4','{"sweep":null,"error":null,"kind":null,"format":null,"headers":{}}',NULL,1799073346000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861','SUCCESS','job','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073343000,1799073346000,'1',NULL,NULL,NULL,1,'job',NULL,NULL,NULL,1799073343000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','4326e66c-6123-4598-8668-2e62b0e1b844',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-1','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073343000,1799073345000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073343000,NULL,1,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073345000,'null',NULL,NULL,0,'feedhorn','79e4d9bc-ed35-4ad1-92e2-fa47b5f00eea',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-3','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073345000,1799073345000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073345000,NULL,1,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073345000,'null',NULL,NULL,0,'feedhorn','3c71ee96-d5c2-4e6a-bf67-e1a1be201af1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-4','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073345000,1799073345000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073345000,NULL,2,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073345000,'null',NULL,NULL,0,'feedhorn','63c58ff7-cdf5-4351-9063-97ae5b624a50',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-5','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073345000,1799073345000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073345000,NULL,3,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073345000,'null',NULL,NULL,0,'feedhorn','cb13e49d-edec-4333-bc19-db23c44c21f8',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-6','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073345000,1799073345000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073345000,NULL,4,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073345000,'null',NULL,NULL,0,'feedhorn','2a58a626-7a13-481f-b389-e8c669a1229c',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-7','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073345000,1799073346000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073346000,NULL,5,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','6d387f2c-e6de-4fa4-8799-1feb54d77201',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-8','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073345000,1799073346000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073346000,NULL,6,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','9e18e396-bb9b-4c80-a67e-adc41878a28d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('175d3606b517c61e339f5e8e3c78f861-15','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073346000,NULL,1,NULL,NULL,NULL,'175d3606b517c61e339f5e8e3c78f861','portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','aeb3363f-3a92-471a-9926-bf05e27ec94d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20','ENQUEUED','job','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073348000,'1',NULL,NULL,NULL,1,'job',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'feedhorn','1e15c71d-03e3-4b4f-a6bb-d1c20b236fb7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-1','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073346000,NULL,1,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','f1016972-c77e-4343-bdbc-865ded762c7f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-3','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073346000,NULL,1,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','7196f777-71d4-47b5-8299-3dc946e09ad9',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-4','SUCCESS','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,1,'step',NULL,NULL,NULL,1799073346000,NULL,2,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,1799073346000,'null',NULL,NULL,0,'feedhorn','6404f024-e58d-4a48-8387-05828647590f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-5','ENQUEUED','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,0,'step',NULL,NULL,NULL,NULL,NULL,3,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'feedhorn','2959e603-da66-4822-b9d9-156d1276bc77',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-6','ENQUEUED','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,0,'step',NULL,NULL,NULL,NULL,NULL,4,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'feedhorn','8740b8ec-f2c4-4ad2-91d2-52579be8b963',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-7','ENQUEUED','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,0,'step',NULL,NULL,NULL,NULL,NULL,5,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'feedhorn','fb40d512-ee93-4e23-960f-25c14962542d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ffffe6364073c7cda699a56d6a980f20-8','ENQUEUED','step','anonymous',NULL,NULL,NULL,NULL,NULL,'machine-0',1799073346000,1799073346000,'1','',NULL,NULL,0,'step',NULL,NULL,NULL,NULL,NULL,6,NULL,NULL,NULL,'ffffe6364073c7cda699a56d6a980f20','portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'feedhorn','5705f05f-1299-4166-9129-dce290f7ffdc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7648df5cb9e438ce280778e571d87778','ENQUEUED','job','anonymous',NULL,NULL,NULL,NULL,NULL,NULL,1799073349000,1799073349000,'1',NULL,NULL,NULL,0,'job',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'feedhorn','8d1db4cc-c30b-4d28-be11-e6335d319fd6',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
