resource "aws_lb" "web" {
  name     = "web"
  internal = true
  subnets  = local.subnets
}

resource "aws_lb_target_group" "app" {
  count                = {{.Size}}
  name                 = "g${count.index}"
  vpc_id               = var.SIM_VPC
  port                 = 8080
  protocol             = "HTTP"
  target_type          = "ip"
  deregistration_delay = 5
  health_check {
    interval          = 5
    timeout           = 2
    healthy_threshold = 2
  }
}

resource "aws_lb_target_group_attachment" "app" {
  count            = {{.Size}}
  target_group_arn = aws_lb_target_group.app[count.index].arn
  target_id        = "10.0.${100 + count.index}.7"
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.web.arn
  port              = 80
  default_action {
    type = "fixed-response"
    fixed_response {
      content_type = "text/plain"
      status_code  = "404"
    }
  }
}

resource "aws_lb_listener_rule" "path" {
  count        = {{.Size}}
  listener_arn = aws_lb_listener.http.arn
  priority     = 10 * (count.index + 1)
  condition {
    path_pattern { values = [count.index == 0 && var.step > 0 ? "/moved/*" : "/p${count.index}/*"] }
  }
  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.app[count.index].arn
  }
}
