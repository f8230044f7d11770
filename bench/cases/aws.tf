terraform {
  required_providers {
    aws = { source = "peers.invalid/hashicorp/aws" }
  }
}

provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

# Step 0 is the state before the change.
variable "step" { type = number }
variable "SIM_VPC" {}
variable "SIM_SUBNETS" {}
variable "SIM_ROUTE53_ZONE_ID" {}

locals {
  subnets = split(",", var.SIM_SUBNETS)
}
